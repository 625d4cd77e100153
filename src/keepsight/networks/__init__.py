"""Pretrained networks: PyTorch modules define them, and graphs exported from those run without PyTorch."""
