"""One module or package for each format. `table` lists them."""
