// The theme's only worker is its search. search.py says why it starts from its source, and not from its file.
window.Worker = class extends Worker {
  constructor() {
    super(URL.createObjectURL(new Blob([searchWorkerSource], { type: "text/javascript" })));
  }

  postMessage(message) {
    const isQuery = typeof message.data === "string";
    super.postMessage(isQuery ? { ...message, data: plainWords(message.data) } : message);
  }
};

// The theme would read --holidays as "without holidays", and "a" as every word that begins with it.
function plainWords(query) {
  const words = query.split(/[\s-]+/).filter(Boolean);
  const telling = words.filter((word) => !/^(a|an|the|to|of|in|on|for|from|with|my|i|how|do)$/i.test(word));
  return (telling.length ? telling : words).join(" ");
}
