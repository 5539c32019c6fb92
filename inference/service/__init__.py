"""What the ways in call: the service, workspaces, the job runner and the table of job kinds."""
