{# Names and values in the form in which the engine compares them: see engines/crowdgather/spelling.py.
   tests/hits/test_list_page.py holds the two to the same results. #}
const bare = { "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ς": "σ", "&": " and " };
const words = text => text.replace(/['’‘`ʻ]/g, "").normalize("NFKD").toLowerCase().toUpperCase().toLowerCase()
  .replace(/[øłđæœς&]/g, letter => bare[letter]).replace(/([a-zα-ω])[\u0300-\u036f]+/g, "$1")
  .match(/[#\p{L}\p{M}\p{N}\p{S}]+/gu) || [];
const label = text => words(text).map(word => word.replace(/^0+(?=\d+$)/, "")).join("");
const plurals = [[/mice$/, "mouse"], [/geese$/, "goose"], [/ies$/, "y"], [/([la])ves$/, "$1f"], [/(ss|ch|sh|[xo])es$/, "$1"], [/([^sui])s$/, "$1"]];
function fold(name) {
  const parts = words(name);
  if (parts.length > 1 && parts[0] === "the") parts.shift();
  const joined = parts.reduce((done, word) => done + (/\d$/.test(done) && /^\d/.test(word) ? " " : "") + word, "");
  const plural = parts.length && parts[parts.length - 1].length >= 4 && plurals.find(([ending]) => ending.test(joined));
  return plural ? joined.replace(...plural) : joined;
}
const isNoName = name => /^(|n a|none|no more|nothing|unknown|idk|(i )?dont know)$/.test(words(name).join(" "));
