"""From files to base tables: discovery, ranks, history and staging."""
