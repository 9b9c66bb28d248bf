//! Basket funds with resumable zap escrows.
