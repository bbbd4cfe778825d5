"""From a file of any format to named columns, before any column has a meaning."""
