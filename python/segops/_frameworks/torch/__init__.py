"""PyTorch: its ops, its gradients, and its tensors in a trace."""
