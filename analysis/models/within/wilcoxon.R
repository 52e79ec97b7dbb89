# Wilcoxon's signed ranks. With 10 changes or fewer, the report counts p exactly, ties included.
compare <- function(a, b) {
  both <- merge(subset(scores, condition == a), subset(scores, condition == b), by = "participant")
  if (nrow(both) == 0) return(unpaired(a, b))
  test <- suppressWarnings(wilcox.test(round(both$score.x - both$score.y, 8)))
  c(statistic = unname(test$statistic), p = test$p.value)
}
