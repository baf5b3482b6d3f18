"""From a picture and its options to a `Scene`."""
