"""The neural networks. Each maps features (batch, frames, bands) to embeddings (batch, size)."""
