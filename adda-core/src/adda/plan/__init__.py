"""From installed plugins and a study to a frozen plan."""
