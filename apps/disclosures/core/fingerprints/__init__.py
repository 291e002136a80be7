"""Makes each recipient's copy of a release differ in a tenth of its surrogates, and traces text back to a copy.

It works on the released text, as a second round of replacement, so that it leaves the surrogate scheme alone and agrees
with whatever fixes and earlier deliveries have made of a surrogate.
"""

FINGERPRINT_SCHEME = 1
