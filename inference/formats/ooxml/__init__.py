"""What Word, PowerPoint and Excel files share: runs, drawings, fonts, and how much room a text takes."""
