# Wilcoxon's signed ranks. With few changes, or few sizes of change, p is exact, ties included.
compare <- function(a, b) {
  both <- merge(subset(scores, condition == a), subset(scores, condition == b), by = "participant")
  if (nrow(both) == 0) return(unpaired(a, b))
  changes <- round(both$score.x - both$score.y, 8)
  test <- suppressWarnings(wilcox.test(changes))
  doubled <- 2 * rank(abs(changes[changes != 0]))
  if (length(doubled) <= if (length(unique(doubled)) <= 3) 300 else 10) {
    chances <- Reduce(function(p, step) (c(p, numeric(step)) + c(numeric(step), p)) / 2, doubled, 1)
    distance <- abs(seq_along(chances) - 1 - sum(doubled) / 2)
    test$p.value <- sum(chances[distance >= distance[2 * test$statistic + 1]])
  }
  c(statistic = unname(test$statistic), p = test$p.value)
}
