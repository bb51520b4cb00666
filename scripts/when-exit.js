// Stands in for the package `when-exit`, with which `atomically` removes its temporary files. That one also handles
// every signal, which is not for a library to do in someone else's program.
export default (callback) => process.once("exit", callback);
