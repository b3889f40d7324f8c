/** How an agent's warning begins when a workspace may be half rewound. The screens raise it above other warnings. */
export const UNSETTLED_REWIND = 'A rewind was cut short and could not be settled';
