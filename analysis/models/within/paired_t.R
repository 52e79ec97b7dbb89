# The paired t test.
compare <- function(a, b) {
  both <- merge(subset(scores, condition == a), subset(scores, condition == b), by = "participant")
  if (nrow(both) == 0) return(unpaired(a, b))
  test <- t.test(both$score.x - both$score.y)
  c(statistic = unname(test$statistic), p = test$p.value)
}
