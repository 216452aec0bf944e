"""Train the `broadcast` pack on SoccerNet's labelled edits."""
