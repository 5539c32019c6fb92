"""What Duiyi keeps in SQLite: jobs, corrections, the glossary and finished phrases."""
