from spotlight.cli import main

raise SystemExit(main())
