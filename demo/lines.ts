// What the people in the demo say, which is all that its model understands.
export const LINES = {
  opening: "What is this?",
  start: "play",
  request:
    "Get the shop ready to launch: free shipping from $50, prices in dollars, a receipt, and a fee for handling.",
  next: "What now?",
  mention: "odd, btw: three mugs in my cart cost the same as one",
};
