"""What the gate, the API and the page share: paths, bodies, errors and downloads."""
