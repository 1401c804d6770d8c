"""Each authorises, checks, writes and audits."""
