"""Who got what: the register, recipients' copies, tracing, the guards against comparing releases, and incidents."""
