"""What a person does with the rows of a job: correcting, undoing, mending others alike, and review sheets."""
