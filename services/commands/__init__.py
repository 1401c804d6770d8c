"""Each command authorises, checks, writes and audits. Every door calls these."""
