"""A batch's life: its sheet, its close and the decision that follows."""
