import { z } from "zod";

export const deliverySettings = z.strictObject({});
