set(programs oplens oplensd)
