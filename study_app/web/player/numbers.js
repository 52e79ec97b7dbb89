// Numbers as people type them: in any script's digits, with a decimal point or a decimal comma.

const isDigit = (codePoint) => /\p{Nd}/u.test(String.fromCodePoint(codePoint));

/** Unicode keeps each script's digits in a row, from its zero. */
function digitValue(digit) {
  let first = digit.codePointAt(0);
  while (isDigit(first - 1)) first -= 1;
  return (digit.codePointAt(0) - first) % 10;
}

/**
 * Gives `{ value }`, which is NaN for what is no number. For 1,500 or 1.500, whose mark may be a
 * decimal one or not, it also gives `readings`: a clear way to write each.
 */
export function readNumber(typed) {
  const text = typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Nd}/gu, digitValue)
    .replace("\u066b", ",")
    .trim()
    .replace(/^[−–]/, "-");
  const [, whole, mark, thousandths] = text.match(/^([+-]?[1-9]\d{0,2})([.,])(\d{3})$/) ?? [];
  if (mark) {
    const fraction = text.endsWith("0") ? text.replace(/[.,]?0+$/, "") : `${text}0`;
    return { value: NaN, readings: { whole: whole + thousandths, fraction } };
  }
  const isNumber = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/.test(text);
  return { value: isNumber ? Number(text.replace(",", ".")) : NaN };
}
