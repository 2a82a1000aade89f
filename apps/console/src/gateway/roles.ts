import { useSession } from "../session/index.tsx";

/** Only decides what is offered. The gateway decides what is allowed. */
export function useMay(): (role: "dispatcher" | "approver", space: string) => boolean {
  const { grants } = useSession();
  return (wanted, space) =>
    grants.some(({ role, spaces }) => [wanted, "admin"].includes(role) && (spaces?.includes(space) ?? true));
}
