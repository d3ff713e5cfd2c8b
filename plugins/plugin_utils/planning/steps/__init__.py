"""Gets guests to their hosts by steps that are each safe, and packs the steps into waves."""
