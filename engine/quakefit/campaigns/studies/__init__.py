"""Jobs with their inputs read and checked: one module for each kind of study."""
