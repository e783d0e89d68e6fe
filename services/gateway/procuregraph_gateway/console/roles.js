// These only decide what is offered. The gateway decides what is allowed.

export const mayBuy = ({ role }) => role === "agent" || role === "admin";
export const mayApprove = ({ role }) => role === "approver" || role === "admin";
export const isStaff = ({ role }) => role !== "agent";
export const isAdmin = ({ role }) => role === "admin";
