"""`protect` fits a protection, `apply` releases rows through it, and `reaudit` checks it anew."""
