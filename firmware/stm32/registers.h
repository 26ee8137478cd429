/* The addresses and bits of the STM32F407 that the board uses, named as in ST's manual RM0090. */
#ifndef BOARD_REGISTERS_H
#define BOARD_REGISTERS_H

#define BIT(number) (1u << (number))

#define SYST_CSR 0xE000E010u
#define SYST_RVR 0xE000E014u
#define SYST_CVR 0xE000E018u
#define SYST_CSR_ENABLE BIT(0)
#define SYST_CSR_TICKINT BIT(1)
#define SYST_CSR_CLKSOURCE BIT(2)

#define NVIC_ISER(irq) (0xE000E100u + (irq) / 32u * 4u)
#define NVIC_IPR(irq) (0xE000E400u + (irq) / 4u * 4u)
#define EXTI9_5_IRQ 23u
#define USART3_IRQ 39u
#define EXTI15_10_IRQ 40u
#define IRQ_COUNT 82u

#define SCB_ICSR 0xE000ED04u
#define SCB_VTOR 0xE000ED08u
#define SCB_CPACR 0xE000ED88u
#define SCB_ICSR_PENDSTSET BIT(26)
#define SCB_CPACR_FPU (0xFu << 20)

#define RCC_CR 0x40023800u
#define RCC_PLLCFGR 0x40023804u
#define RCC_CFGR 0x40023808u
#define RCC_AHB1ENR 0x40023830u
#define RCC_APB1ENR 0x40023840u
#define RCC_APB2ENR 0x40023844u
#define RCC_CSR 0x40023874u
#define RCC_CR_HSION BIT(0)
#define RCC_CR_HSIRDY BIT(1)
#define RCC_CR_HSEON BIT(16)
#define RCC_CR_HSERDY BIT(17)
#define RCC_CR_CSSON BIT(19)
#define RCC_CR_PLLON BIT(24)
#define RCC_CR_PLLRDY BIT(25)
#define RCC_PLLCFGR_FIELDS 0x0F437FFFu
#define RCC_PLLCFGR_FROM_HSE(m, n, p, q) \
    ((m) | (n) << 6 | ((p) / 2u - 1u) << 16 | BIT(22) | (q) << 24)
#define RCC_CFGR_SW 0x3u
#define RCC_CFGR_SW_PLL 0x2u
#define RCC_CFGR_SWS 0xCu
#define RCC_CFGR_SWS_PLL 0x8u
#define RCC_CFGR_HPRE_BY_2 0x80u
#define RCC_AHB1ENR_GPIOA_TO_E 0x1Fu
#define RCC_APB1ENR_TIM2EN BIT(0)
#define RCC_APB1ENR_TIM3EN BIT(1)
#define RCC_APB1ENR_TIM4EN BIT(2)
#define RCC_APB1ENR_TIM5EN BIT(3)
#define RCC_APB1ENR_TIM12EN BIT(6)
#define RCC_APB1ENR_USART3EN BIT(18)
#define RCC_APB1ENR_I2C2EN BIT(22)
#define RCC_APB2ENR_TIM1EN BIT(0)
#define RCC_APB2ENR_TIM8EN BIT(1)
#define RCC_APB2ENR_ADC1EN BIT(8)
#define RCC_APB2ENR_SYSCFGEN BIT(14)
#define RCC_APB2ENR_TIM9EN BIT(16)
#define RCC_CSR_RMVF BIT(24)
#define RCC_CSR_IWDGRSTF BIT(29)

#define GPIOA 0x40020000u
#define GPIOB 0x40020400u
#define GPIOC 0x40020800u
#define GPIOD 0x40020C00u
#define GPIOE 0x40021000u
#define GPIO_MODER(port) ((port) + 0x00u)
#define GPIO_OTYPER(port) ((port) + 0x04u)
#define GPIO_PUPDR(port) ((port) + 0x0Cu)
#define GPIO_IDR(port) ((port) + 0x10u)
#define GPIO_BSRR(port) ((port) + 0x18u)
#define GPIO_AFRL(port) ((port) + 0x20u)
#define GPIO_AFRH(port) ((port) + 0x24u)
#define GPIO_AF_TIM1 1u
#define GPIO_AF_TIM2 1u
#define GPIO_AF_TIM3 2u
#define GPIO_AF_TIM4 2u
#define GPIO_AF_TIM5 2u
#define GPIO_AF_TIM8 3u
#define GPIO_AF_TIM9 3u
#define GPIO_AF_I2C2 4u
#define GPIO_AF_USART3 7u
#define GPIO_AF_TIM12 9u

#define TIM1 0x40010000u
#define TIM2 0x40000000u
#define TIM3 0x40000400u
#define TIM4 0x40000800u
#define TIM5 0x40000C00u
#define TIM8 0x40010400u
#define TIM9 0x40014000u
#define TIM12 0x40001800u
#define TIM_CR1(timer) ((timer) + 0x00u)
#define TIM_SMCR(timer) ((timer) + 0x08u)
#define TIM_EGR(timer) ((timer) + 0x14u)
#define TIM_CCMR1(timer) ((timer) + 0x18u)
#define TIM_CCMR2(timer) ((timer) + 0x1Cu)
#define TIM_CCER(timer) ((timer) + 0x20u)
#define TIM_CNT(timer) ((timer) + 0x24u)
#define TIM_PSC(timer) ((timer) + 0x28u)
#define TIM_ARR(timer) ((timer) + 0x2Cu)
#define TIM_CCR(timer, channel) ((timer) + 0x30u + 4u * (channel))
#define TIM_BDTR(timer) ((timer) + 0x44u)
#define TIM_CR1_CEN BIT(0)
#define TIM_SMCR_ENCODER_BOTH 3u
#define TIM_EGR_UG BIT(0)
#define TIM_BDTR_MOE BIT(15)
#define TIM_CCER_CCE(channel) BIT(4u * (channel) - 4u)
#define TIM_CCER_CCP(channel) BIT(4u * (channel) - 3u)
/* One channel's byte of a CCMR. */
#define TIM_CCMR_PWM1 (6u << 4)
#define TIM_CCMR_PRELOAD BIT(3)
#define TIM_CCMR_OWN_INPUT 1u
#define TIM_CCMR_FILTER_80_CLOCKS (10u << 4)

#define IWDG_KR 0x40003000u
#define IWDG_PR 0x40003004u
#define IWDG_RLR 0x40003008u
#define IWDG_KR_UNLOCK 0x5555u
#define IWDG_KR_RELOAD 0xAAAAu
#define IWDG_KR_START 0xCCCCu
#define IWDG_PR_BY_4 0u

#define USART3_SR 0x40004800u
#define USART3_DR 0x40004804u
#define USART3_BRR 0x40004808u
#define USART3_CR1 0x4000480Cu
#define USART_SR_FE BIT(1)
#define USART_SR_ORE BIT(3)
#define USART_SR_RXNE BIT(5)
#define USART_SR_TXE BIT(7)
#define USART_CR1_RE BIT(2)
#define USART_CR1_TE BIT(3)
#define USART_CR1_RXNEIE BIT(5)
#define USART_CR1_UE BIT(13)

#define I2C2_CR1 0x40005800u
#define I2C2_CR2 0x40005804u
#define I2C2_OAR1 0x40005808u
#define I2C2_DR 0x40005810u
#define I2C2_SR1 0x40005814u
#define I2C2_SR2 0x40005818u
#define I2C2_CCR 0x4000581Cu
#define I2C2_TRISE 0x40005820u
#define I2C_CR1_PE BIT(0)
#define I2C_CR1_START BIT(8)
#define I2C_CR1_STOP BIT(9)
#define I2C_CR1_ACK BIT(10)
#define I2C_CR1_POS BIT(11)
#define I2C_CR1_SWRST BIT(15)
#define I2C_OAR1_KEEP_SET BIT(14)
#define I2C_SR1_SB BIT(0)
#define I2C_SR1_ADDR BIT(1)
#define I2C_SR1_BTF BIT(2)

#define ADC1_SR 0x40012000u
#define ADC1_CR2 0x40012008u
#define ADC1_SMPR1 0x4001200Cu
#define ADC1_SMPR2 0x40012010u
#define ADC1_SQR3 0x40012034u
#define ADC1_DR 0x4001204Cu
#define ADC_SR_EOC BIT(1)
#define ADC_CR2_ADON BIT(0)
#define ADC_CR2_SWSTART BIT(30)
#define ADC_SMPR1_ALL_480_CYCLES 0x07FFFFFFu
#define ADC_SMPR2_ALL_480_CYCLES 0x3FFFFFFFu

#define SYSCFG_EXTICR(line) (0x40013808u + (line) / 4u * 4u)
#define EXTI_IMR 0x40013C00u
#define EXTI_RTSR 0x40013C08u
#define EXTI_FTSR 0x40013C0Cu
#define EXTI_PR 0x40013C14u

#endif
