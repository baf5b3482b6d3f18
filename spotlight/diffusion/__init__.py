"""The SpotLight method, for any network that predicts v."""
