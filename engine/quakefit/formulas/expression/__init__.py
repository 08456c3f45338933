"""A formula as an expression: its operators, parsing, evaluation and exports."""
