import { z } from "zod";

export const listenerSettings = z.strictObject({});
