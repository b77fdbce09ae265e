set(programs oplens)
