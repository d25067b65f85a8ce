reset variable scored_ids;
reset variable is_sharing_verdicts;
