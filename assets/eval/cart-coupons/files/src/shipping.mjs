export const shippingFor = (amount) => (amount >= 9900 ? 0 : 800);
