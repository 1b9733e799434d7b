"""Studies of `rerank`."""
