reset variable scored_ids
