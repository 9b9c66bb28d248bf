//! Prices, amounts and account readers that Fuin's programs share.
