"""Settings: .gangcheck.yaml, and the schedulers' ConfigMaps."""
