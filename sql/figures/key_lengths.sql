select * from key_lengths where suite = $1 order by num_ground_truth_actions
