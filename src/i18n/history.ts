// The history of the user's files: diff, undo and redo.
export const historyEn = {};

export const historyZh: typeof historyEn = {};
