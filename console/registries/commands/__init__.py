"""Each authorises, writes as the person, writes through to the mirror and is audited."""
