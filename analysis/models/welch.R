# Welch's t test.
compare <- function(a, b) {
  test <- with(scores, t.test(score[condition == a], score[condition == b]))
  c(statistic = unname(test$statistic), p = test$p.value)
}
