# Mann-Whitney. With 8 people or fewer in a group, the report counts p exactly, ties included.
compare <- function(a, b) {
  test <- with(scores, wilcox.test(score[condition == a], score[condition == b], exact = FALSE))
  c(statistic = unname(test$statistic), p = test$p.value)
}
