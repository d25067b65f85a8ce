update internal.state set replayed_below = $1
