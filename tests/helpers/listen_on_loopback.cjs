// Preloaded into servers that would listen on every interface. Prints the port that it got.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  this.once("listening", () => console.log(`port ${this.address().port}`));
  // Nobody reads the pipe after the port, so later chatter would fill it and block the server.
  this.once("listening", () => (console.log = () => {}));
  return listen.call(this, Number(port), "127.0.0.1", rest.find((x) => typeof x === "function"));
};
